* Two products share 40 hours of a machine and 30 of a bench. The price of chairs falls as more are made.
NAME plan
OBJSENSE
  MAX
ROWS
  N profit
  L machine
  L bench
COLUMNS
  chairs profit 30 machine 2
  chairs bench 1
  tables profit 20 machine 1
  tables bench 2
RHS
  hours machine 40 bench 30
QUADOBJ
  chairs chairs -2
ENDATA

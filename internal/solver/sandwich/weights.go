package sandwich

// A weighing compares the rows of less than the mean weight with all, to tell what the weights mean.
type weighing struct {
	Rows, Squares                        float64 // of the whitened residuals
	LightRows, LightSquares, LightWeight float64
}

func (w *weighing) push(residual, weight float64) {
	w.Rows++
	w.Squares += residual * residual
	if weight < 1 {
		w.LightRows++
		w.LightSquares += residual * residual
		w.LightWeight += weight
	}
}

func (w *weighing) add(more weighing) {
	w.Rows += more.Rows
	w.Squares += more.Squares
	w.LightRows += more.LightRows
	w.LightSquares += more.LightSquares
	w.LightWeight += more.LightWeight
}

// sampling returns the θ for which a whitened residual's variance is in proportion to 1 − θ + θ·weight. It is 0 if the
// weights are inverse variances, and 1 if they say nothing of the noise, or if that is not known.
func (w weighing) sampling() float64 {
	// fewestRows is how many it takes to tell. With fewer, the error of the fit swamps the noise of the light ones.
	const fewestRows = 30
	if w.Rows < fewestRows || w.LightRows == 0 {
		return 1
	}
	noise := (w.LightSquares / w.LightRows) / (w.Squares / w.Rows)
	if theta := (1 - noise) / (1 - w.LightWeight/w.LightRows); theta < 1 {
		return max(theta, 0)
	}
	return 1
}

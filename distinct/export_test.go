package distinct

// Shrink gives the buffer a size at which a failure can be seen.
func (c *CVM[T]) Shrink(size int) { c.size = size }

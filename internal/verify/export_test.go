package verify

// Wanting lets a search end once it has broken some properties, given as a bit for each.
func (o Options) Wanting(properties uint8) Options {
	o.ignored = ^harms(properties)
	return o
}

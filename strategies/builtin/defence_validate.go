package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var validatePart = Part{
	Name: "validate", Role: Defence,
	Summary:   "A read of a malformed id is turned away before anything else.",
	Guarantee: "A malformed id costs neither the cache nor the database anything.",
	Failure:   "An id of the right form passes, whether or not it exists.",
	New:       func() Options { return &validate{} },
}

type validate struct{}

func (validate) Build(b *Builder) {
	b.WrapRead(LayerValidate, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			if key.Malformed() {
				return Filtered(), nil
			}
			return next(env, key)
		}
	})
}

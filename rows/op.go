package rows

// Op is what a client asks for.
type Op uint8

// The operations of a stream's mix.
const (
	Read Op = iota
	Update
	Insert
	Delete
	Increment // adds to the row's number
	Take      // subtracts from the row's number, if enough is left
)

func (o Op) String() string {
	return [...]string{"read", "update", "insert", "delete", "increment", "take"}[o]
}

// Relative reports whether the write changes the row's number instead of replacing the row.
func (o Op) Relative() bool { return o == Increment || o == Take }

package workload

import "github.com/cachedrill/cachedrill/units"

// FlashSale sends buyers after the limited stock of the most popular rows.
type FlashSale struct {
	Keys  units.Count `yaml:"keys" default:"1" min:"1" doc:"how many of the most popular keys are on sale"`
	Stock units.Count `yaml:"stock" default:"1000" min:"1" doc:"the starting stock of each"`
	Admit units.Ratio `yaml:"admit" default:"100%" above:"0%" doc:"the share of the rate that is let through upstream; the rest never arrives"`
}

func (f *FlashSale) traits() traits {
	return traits{mix: Mix{Take: 1}, oneOff: true, keys: f.Keys, stock: f.Stock}
}

func (f *FlashSale) check(stream Stream, m *problems) {
	m.when(stream.mix().Take == 0, "mix", "a flash sale needs a share of take")
	m.when(stream.Clients > 0 && f.Admit < 1, "admit", "is a share of a rate; with clients, lower their number")
}

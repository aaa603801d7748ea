package demo

import "github.com/millrace/millrace/post"

// town has a rough position and population.
type town struct {
	name       string
	lat, lon   float64
	population int
}

// cities is how many of the first towns are home to most people.
const cities = 6

var towns = []town{
	{"Paris", 48.86, 2.35, 2_130_000}, {"Lyon", 45.76, 4.84, 520_000}, {"Marseille", 43.30, 5.37, 870_000},
	{"Toulouse", 43.60, 1.44, 500_000}, {"Nantes", 47.22, -1.55, 320_000}, {"Lille", 50.63, 3.06, 235_000},
	{"Nice", 43.70, 7.27, 345_000}, {"Montpellier", 43.61, 3.88, 300_000}, {"Strasbourg", 48.58, 7.75, 290_000},
	{"Bordeaux", 44.84, -0.58, 260_000}, {"Rennes", 48.11, -1.68, 225_000}, {"Reims", 49.26, 4.03, 180_000},
	{"Toulon", 43.12, 5.93, 180_000}, {"Saint-Étienne", 45.44, 4.39, 173_000}, {"Le Havre", 49.49, 0.11, 166_000},
	{"Dijon", 47.32, 5.04, 159_000}, {"Grenoble", 45.19, 5.72, 157_000}, {"Angers", 47.47, -0.55, 157_000},
	{"Nîmes", 43.84, 4.36, 148_000}, {"Clermont-Ferrand", 45.78, 3.09, 147_000}, {"Aix-en-Provence", 43.53, 5.45, 147_000},
	{"Le Mans", 48.00, 0.20, 145_000}, {"Brest", 48.39, -4.49, 140_000}, {"Tours", 47.39, 0.69, 138_000},
	{"Amiens", 49.89, 2.30, 134_000}, {"Annecy", 45.90, 6.13, 131_000}, {"Limoges", 45.83, 1.26, 130_000},
	{"Metz", 49.12, 6.18, 120_000}, {"Perpignan", 42.70, 2.90, 120_000}, {"Besançon", 47.24, 6.02, 119_000},
	{"Orléans", 47.90, 1.91, 116_000}, {"Rouen", 49.44, 1.10, 114_000}, {"Caen", 49.18, -0.37, 108_000},
	{"Mulhouse", 47.75, 7.34, 106_000}, {"Nancy", 48.69, 6.18, 104_000}, {"Avignon", 43.95, 4.81, 90_000},
	{"Poitiers", 46.58, 0.34, 90_000}, {"Dunkerque", 51.03, 2.38, 87_000}, {"La Rochelle", 46.16, -1.15, 78_000},
	{"Pau", 43.30, -0.37, 77_000}, {"Ajaccio", 41.93, 8.74, 73_000}, {"Bourges", 47.08, 2.40, 64_000},
	{"Quimper", 48.00, -4.10, 63_000}, {"Troyes", 48.30, 4.08, 62_000}, {"Bayonne", 43.49, -1.47, 52_000},
	{"Bastia", 42.70, 9.45, 48_000}, {"Brive-la-Gaillarde", 45.16, 1.53, 46_000}, {"Rodez", 44.35, 2.57, 24_000},
}

// near returns a point within a few kilometres of the centre.
func (t *town) near(r random) *post.Point {
	return &post.Point{Lat: t.lat + float64(r.IntN(61)-30)/1000, Lon: t.lon + float64(r.IntN(81)-40)/1000}
}

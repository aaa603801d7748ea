package e2e_test

import "testing"

func TestTheConsoleNumbersDatabasesAsTheLogDoesAndScalesToALoneBurst(t *testing.T) {
	t.Parallel()
	databases, _ := onDatabases(t, 2)
	o := start(t, databases).openConsoleSignedIn()
	o.post("first", "otter")
	o.await(`texts('.partitions li > span:first-child').join() === 'Database 1,Database 2'`)
	o.sees(".partitions", "1 post")
	o.holds(`import('/console/lib/chart.js').then(({chart}) => {
		const drawn = chart({series: [['Posts', point => point.posts]], format: String, least: 2});
		drawn.plot(Array.from({length: 60}, (_, i) => ({at: new Date(1000 * i).toISOString(), posts: i === 30 ? 3000 : 0})));
		return Number(drawn.querySelector('.scale span').textContent) >= 3000;
	})`)
}

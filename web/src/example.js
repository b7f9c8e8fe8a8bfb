// A simulated powder pattern, the same every time.

/** Each line's position in degrees, and its height in counts. */
const LINES = [
  [25.3, 150],
  [27.4, 22],
  [36.1, 9],
  [37.0, 12],
  [37.8, 42],
  [38.6, 13],
  [41.2, 6],
  [48.0, 58],
  [53.9, 36],
  [55.1, 34],
  [62.7, 25],
];

export function example() {
  let state = 20_120_505;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const poisson = (/** @type {number} */ rate) => {
    let count = 0;
    for (let time = -Math.log(uniform()); time < rate; time -= Math.log(uniform())) count++;
    return count;
  };
  const rows = Array.from({ length: 1500 }, (_, row) => {
    const angle = 20 + 0.03 * row;
    const peaks = LINES.map(([position, height]) => {
      const square = ((angle - position) / (0.16 + 0.002 * position)) ** 2;
      return height * (0.4 / (1 + square) + 0.6 * 2 ** -square);
    });
    return `${angle.toFixed(2)},${poisson(peaks.reduce((sum, peak) => sum + peak, 8 + 14 * Math.exp(-row / 500)))}\n`;
  });
  return new File(["2θ (degrees),Counts\n", ...rows], "example.csv");
}

// Places times on the timeline. Long pauses are shortened, or one week's sleep would hide every step.

/** `pauses` are the `{from, to}` in which no step ran, in order. An open one has no `to`. */
export function timeScale(start, end, pauses) {
  const lengthOf = ({ from, to = end }) => Math.max(Math.min(to, end) - from, 0);
  const busy = end - start - pauses.reduce((sum, pause) => sum + lengthOf(pause), 0);
  const longest = busy > 0 ? busy / 2 : Infinity;
  const shortened = pauses.filter((pause) => lengthOf(pause) > longest);

  /** The width, in milliseconds of work, of all before `time`. */
  function widthUpTo(time) {
    let width = time - start;
    for (const pause of shortened) {
      const length = lengthOf(pause);
      width -= Math.min(Math.max(time - pause.from, 0), length) * (1 - longest / length);
    }
    return width;
  }

  const whole = widthUpTo(end);
  const place = (time) => Math.min(widthUpTo(time) / whole, 1);

  function elapsedAt(share) {
    let [early, late] = [start, end];
    while (late - early > 1) {
      const middle = (early + late) / 2;
      [early, late] = place(middle) < share ? [middle, late] : [early, middle];
    }
    return early - start;
  }

  return { place, elapsedAt, isUneven: shortened.length > 0 };
}

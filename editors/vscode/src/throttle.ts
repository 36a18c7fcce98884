/** Runs `work` a moment after a call, once for all the calls made in that moment. */
export function throttle(milliseconds: number, work: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      work();
    }, milliseconds);
  };
}

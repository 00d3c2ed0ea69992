// The heat map's colour scales.

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

const scales = {
  light: {
    absolute: [[247, 244, 238], [252, 208, 140], [240, 134, 62], [196, 58, 48], [104, 20, 60]],
    relative: [[33, 102, 172], [146, 190, 222], [242, 243, 245], [244, 165, 130], [178, 24, 43]],
  },
  dark: {
    absolute: [[34, 40, 54], [96, 42, 92], [186, 62, 76], [243, 138, 56], [253, 226, 150]],
    relative: [[110, 180, 255], [48, 98, 156], [38, 45, 58], [164, 72, 58], [255, 146, 112]],
  },
};

/**
 * 256 CSS colours, from the low end of a scale to its high end, each with one for text on it.
 * @param {"absolute" | "relative"} scale
 */
export function palette(scale) {
  const stops = scales[darkScheme.matches ? "dark" : "light"][scale];
  // A few regions take most of a run. Without the bend, all others would have one colour.
  const bend = scale === "absolute" ? 0.6 : 1;
  return Array.from({ length: 256 }, (_, i) => {
    const at = (i / 255) ** bend * (stops.length - 1);
    const below = Math.min(Math.floor(at), stops.length - 2);
    const mixed = stops[below].map((channel, c) =>
      Math.round(channel + (stops[below + 1][c] - channel) * (at - below)),
    );
    const bright = 0.3 * mixed[0] + 0.59 * mixed[1] + 0.11 * mixed[2] > 135;
    return { fill: `rgb(${mixed.join(" ")})`, ink: bright ? "#1b2230" : "#fff" };
  });
}

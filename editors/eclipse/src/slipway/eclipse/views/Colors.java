package slipway.eclipse.views;

import org.eclipse.jface.resource.ImageDescriptor;
import org.eclipse.jface.resource.ImageRegistry;
import org.eclipse.swt.graphics.Color;
import org.eclipse.swt.graphics.Image;
import org.eclipse.swt.graphics.ImageData;
import org.eclipse.swt.graphics.PaletteData;
import org.eclipse.swt.graphics.RGB;
import slipway.eclipse.Activator;

/** The colours of states and of jobs. They are mid tones, which show on light and on dark themes. */
final class Colors {
  static final Color GREY = new Color(150, 150, 150);
  static final Color GREEN = new Color(70, 165, 90);
  static final Color BLUE = new Color(50, 125, 220);
  static final Color AMBER = new Color(230, 165, 35);
  static final Color RED = new Color(215, 60, 55);

  /** None is like those of idle, offline and down nodes. */
  private static final Color[] JOBS = {
    new Color(80, 145, 225), new Color(165, 115, 215), new Color(40, 175, 190), new Color(220, 120, 180),
    new Color(110, 110, 220), new Color(170, 130, 105), new Color(125, 185, 235), new Color(105, 135, 160),
  };
  private static final int ICON = 16;

  private Colors() {}

  /** Returns the colour of a job's, a manager's or a node's state. */
  static Color ofState(String state) {
    return switch (state) {
      case "completed", "idle" -> GREEN;
      case "running", "mixed", "busy" -> BLUE;
      case "held", "suspended", "lost", "starting", "offline" -> AMBER;
      case "failed", "error", "down" -> RED;
      default -> GREY;
    };
  }

  /** Returns the colour that a job has in the table and on the map of a system. */
  static Color ofJob(String key) {
    return JOBS[Math.floorMod(key.hashCode(), JOBS.length)];
  }

  /** Returns an icon, which the plug-in disposes of. */
  static Image dot(Color color) {
    ImageRegistry images = Activator.get().getImageRegistry();
    RGB rgb = color.getRGB();
    if (images.getDescriptor(rgb.toString()) == null) {
      images.put(rgb.toString(), ImageDescriptor.createFromImageDataProvider(zoom -> disc(rgb, ICON * zoom / 100)));
    }
    return images.get(rgb.toString());
  }

  private static ImageData disc(RGB color, int size) {
    ImageData image = new ImageData(size, size, 24, new PaletteData(0xff0000, 0xff00, 0xff));
    double centre = (size - 1) / 2.0;
    for (int y = 0; y < size; y++) {
      for (int x = 0; x < size; x++) {
        double inside = size * 0.35 - Math.hypot(x - centre, y - centre);
        image.setPixel(x, y, image.palette.getPixel(color));
        image.setAlpha(x, y, (int) (255 * Math.max(0, Math.min(1, inside))));
      }
    }
    return image;
  }
}

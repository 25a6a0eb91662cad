package org.fernway.dial;

/** Throws in the way that its argument names. With none, it prints a trace of each kind. */
public class Main {
  public static void main(String[] args) throws Exception {
    Dial dial = new Dial(args.length);
    if (args.length > 0 && args[0].equals("fault")) {
      dial.poke(0L, "far");
    }
    for (int kind = 0; kind < 4; kind++) {
      try {
        dial.use(kind);
      } catch (RuntimeException e) {
        e.printStackTrace();
      }
    }
    dial.use(0);
  }
}

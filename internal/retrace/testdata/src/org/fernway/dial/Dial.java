package org.fernway.dial;

import java.lang.reflect.Field;
import sun.misc.Unsafe;

class Dial {
  private final Knob knob = new Knob();
  private final Object label;

  Dial(int marks) {
    label = marks > 9 ? "many" : knob;
  }

  void use(int kind) {
    if (kind == 0) {
      try {
        spin(kind + 7);
      } catch (Jam jam) {
        throw new IllegalStateException(jam);
      }
    } else if (kind == 1) {
      new Spring(kind - 1);
    } else if (kind == 2) {
      System.out.println(((Spring) label).turns);
    } else {
      RuntimeException loose = new RuntimeException("loose\nand rattling");
      loose.addSuppressed(new IllegalArgumentException("lid", new Jam("hinge")));
      throw loose;
    }
  }

  private void spin(int steps) throws Jam {
    knob.turn(steps * 2);
  }

  void poke(long address, String why) throws Exception {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    ((Unsafe) field.get(null)).putLong(address, why.length());
  }

  static class Knob {
    void turn(int steps) throws Jam {
      if (steps > 10) {
        throw new Jam("stuck at " + steps); // the root cause
      }
    }
  }
}

class Spring {
  final int turns;

  Spring(int slack) {
    turns = 100 / slack;
  }
}

class Jam extends Exception {
  Jam(String why) {
    super(why);
  }
}

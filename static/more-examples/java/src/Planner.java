// The example's program. Its bug: a stop with no departures left has no next one.
package org.fernway.transit;

public class Planner {
  public static void main(String[] arguments) {
    Stop harbour = new Stop(new int[] {420, 480, 1380});
    System.out.println(new Trip(harbour).waitingTime(1400)); // crash 2
  }
}

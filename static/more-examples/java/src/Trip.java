package org.fernway.transit;

class Trip {
  private final Stop start;

  Trip(Stop start) {
    this.start = start;
  }

  int waitingTime(int now) {
    try {
      return start.nextDeparture(now) - now; // cause 2
    } catch (RuntimeException e) {
      throw new RouteException(e); // crash 1
    }
  }
}

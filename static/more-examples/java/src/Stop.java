package org.fernway.transit;

class Stop {
  private final int[] departures;

  Stop(int[] departures) {
    this.departures = departures;
  }

  int nextDeparture(int now) {
    int i = 0;
    while (departures[i] < now) i++; // cause 1
    return departures[i];
  }
}

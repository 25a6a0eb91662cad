package org.fernway.transit;

class RouteException extends RuntimeException {
  RouteException(Throwable cause) {
    super("no route", cause);
  }
}

// A second unit, for what the first only declares.
struct hull { long id; int draft; };
struct hull *elsewhere;

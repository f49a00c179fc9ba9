/* A shared library that is not a plug-in. */
int Answer(void) { return 42; }

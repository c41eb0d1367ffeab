/* The lower half of an nRF51822's flash holds the program; journals are in the upper half. */
MEMORY {
  flash (rx) : ORIGIN = 0, LENGTH = 128K
  ram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

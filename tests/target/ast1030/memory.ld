/* An AST1030 runs from its RAM. QEMU loads the program there again at each reset. */
MEMORY {
  flash (rx) : ORIGIN = 0, LENGTH = 128K
  ram (rw) : ORIGIN = 128K, LENGTH = 16K
}

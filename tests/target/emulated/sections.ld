/* Follows a board's memory.ld. */
SECTIONS {
  .text : {
    LONG(stack_top)
    KEEP(*(.vectors))
    KEEP(*(.softdevice))
    *(.text* .rodata*)
    . = ALIGN(4);
    constructors_begin = .;
    KEEP(*(.init_array*))
    constructors_end = .;
  } > flash
  .ARM.exidx : { *(.ARM.exidx*) } > flash
  /* Lowest in RAM, so that to overflow it is a fault. */
  .stack (NOLOAD) : { . += 3K; stack_top = .; } > ram
  .noinit (NOLOAD) : { *(.noinit) } > ram
  .data : ALIGN(4) { data_begin = .; *(.data*) data_end = .; } > ram AT > flash
  data_image = LOADADDR(.data);
  .bss (NOLOAD) : ALIGN(4) { bss_begin = .; *(.bss* COMMON) bss_end = .; } > ram
}

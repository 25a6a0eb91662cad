# For gdb: prints what `bt full` has for each scalar, as "function, name, value" with tabs between.
import gdb

scalars = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_FLT, gdb.TYPE_CODE_PTR)
frame = gdb.newest_frame()
while frame:
    block = frame.block()
    while block:
        for symbol in block:
            if (symbol.is_argument or symbol.is_variable or symbol.addr_class == gdb.SYMBOL_LOC_CONST and symbol.type.code != gdb.TYPE_CODE_ENUM) and symbol.type.strip_typedefs().code in scalars:
                try:
                    print("=", frame.name(), symbol.name, symbol.value(frame), sep="\t")
                except gdb.error:
                    pass
        block = None if block.function else block.superblock
    frame = frame.older()

# For a kernel that is stopped in gdb: see docs/gdb.md.
set breakpoint pending on

define show_tensor
  call (void) tiksim_show(&core.run_, &$arg0, (long) ($arg1), (long) ($arg2))
end

document show_tensor
show_tensor TENSOR FIRST COUNT: prints elements of a tensor or a view, as core.print would.
The block's Core must be named core.
end

--TEST--
func_num_args() as a shutdown function is a dynamic call
--FILE--
<?php
register_shutdown_function('func_num_args');
--EXPECT--
Fatal error: Uncaught Error: Cannot call func_num_args() dynamically in [no active file]:0
Stack trace:
#0 [internal function]: func_num_args()
#1 {main}
  thrown in [no active file] on line 0

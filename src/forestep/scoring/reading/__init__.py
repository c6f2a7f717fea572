"""Reading a value out of an answer, without seeing the expected one."""

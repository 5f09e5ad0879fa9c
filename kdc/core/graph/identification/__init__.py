"""Whether, and how, the law under an intervention follows from the observational one."""

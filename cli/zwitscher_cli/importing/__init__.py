"""`zwitscher import`: another program's history becomes visits of this one."""

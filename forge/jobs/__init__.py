"""Background work. The database says what is to be done; Redis or a pipe only wakes the workers."""

# The examples of a backend of your own.

greeting: hello
nested:
  kept: default

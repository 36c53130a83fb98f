apiVersion: v2
name: echo
description: Prints what it is given.
version: 1.0.0

apiVersion: v2
name: crds
description: A CRD, and an object of its kind.
version: 1.0.0

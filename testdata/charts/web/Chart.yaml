apiVersion: v2
name: web
description: A small application, with each kind of hook.
version: 1.0.0

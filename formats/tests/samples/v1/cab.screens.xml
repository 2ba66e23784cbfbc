<?xml version="1.0" encoding="utf-8"?>
<Screens version="1" eye="0 0.1 0">
  <Screen name="front" lowerLeft="-0.8 -0.45 -1" lowerRight="0.8 -0.45 -1" upperLeft="-0.8 0.45 -1" width="1920" height="1080" x="0" y="0"/>
  <Screen name="правый" lowerLeft="0.8 -0.45 -1" lowerRight="0.8 -0.45 0.6" upperLeft="0.8 0.45 -1" eye="0.1 0.1 0" monitor="1" overlays="true"/>
</Screens>

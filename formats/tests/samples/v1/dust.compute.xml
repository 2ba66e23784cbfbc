<?xml version="1.0" encoding="utf-8"?>
<ComputeBuffer version="1" dataSize="32" drawable="true">
  <Bindings name="position" offset="0" size="3" attribNumber="0"/>
  <Bindings name="age" offset="12" size="1" attribNumber="1"/>
  <Data>
    1.5; 2; -3; 0.25;
    4;
  </Data>
</ComputeBuffer>

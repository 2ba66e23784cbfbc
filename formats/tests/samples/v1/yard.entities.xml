<?xml version="1.0" encoding="utf-8"?>
<Entities version="1">
  <Entity type="100" scene="crane.scene.xml" clip="lift.anim" fps="10">
    <Part id="1" node="Boom"/>
    <Component id="2" node="Beacon"/>
  </Entity>
  <Entity type="200" scene="сарай.scene.xml"/>
  <Database number="1" scene="hill.scene.xml"/>
</Entities>

<?xml version="1.0" encoding="utf-8"?>
<CameraAnimation version="1" fps="25">
  <Cameras>
    <Camera name="Кабина" firstFrame="0" frameCount="2" start="0.5" near="0.25" far="400"/>
    <Camera name="Plan" firstFrame="2" frameCount="1"/>
  </Cameras>
  <Frames>
    <Frame tx="1.5" ty="3" tz="-2" qx="0" qy="0" qz="0" qw="1" xfov="60"/>
    <Frame tx="2.5" ty="3" tz="-2" qx="0" qy="1" qz="0" qw="0" xfov="50" yfov="30" cut="true"/>
    <Frame ty="40" ymag="12.5"/>
  </Frames>
</CameraAnimation>

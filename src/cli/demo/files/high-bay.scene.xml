<Light version="1" name="HighBay" type="Spot" rx="-90" fov="84" hotspot="20" radius="19" attConstant="0" attQuadratic="0.1"
       col_R="1" col_G="0.97" col_B="0.92" colMult="4.6" shadowMapCount="1"/>

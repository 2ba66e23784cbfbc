<!-- A floodlight's lens, which is too small to dazzle from afar as a mesh. -->
<LightPoints version="1" name="Glare" intensity="9000" size="0.5" fov="110" spill="0.003" col_G="0.93" col_B="0.8" dusk="true"/>

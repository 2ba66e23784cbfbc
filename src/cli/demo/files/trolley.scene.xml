<Group version="1">
  <!-- The cab's monitor shows this camera's texture. -->
  <Camera name="HookCamera" tx="0.45" ty="-0.65" rx="-90" outputTex="cctv" outputHeight="288"/>
  <Light name="HookLight" type="Spot" tx="-0.45" ty="-0.9" rx="-90" fov="44" hotspot="16" radius="45" attConstant="0"
         attQuadratic="1" colMult="120" photometricScale="200" shadowMapCount="1" dusk="true"/>
</Group>

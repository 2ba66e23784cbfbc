<!-- The lights that are seen and light nothing. -->
<Group version="1" name="Lights">
  <LightPoints name="ForkliftBeacon" tx="14.6" ty="2.35" tz="11.85" col_G="0.35" col_B="0" intensity="60" size="0.14"
               fov="70" verticalFov="360" rpm="70" spill="0.15"/>
  <LightPoints name="Masthead" tx="-12" ty="7.5" tz="23" intensity="12" size="0.18" dusk="true"/>
  <LightPoints name="QuayEdge" tx="-69" ty="0.22" tz="18" count="20" stepX="6" col_G="0.45" col_B="0.03" intensity="0.8"
               size="0.08" dusk="true"/>
  <LightPoints name="HarbourLight" tx="-300" ty="13.3" tz="62" col_R="0.05" col_B="0.3" intensity="4000" size="2.2"
               period="4" duty="0.5" dusk="true"/>
  <LightPoints name="Terminal" tx="-655" ty="30" tz="140" count="20" stepZ="37" col_G="0.55" col_B="0.15" intensity="3000"
               size="1.2" dusk="true"/>
  <LightPoints name="Gantries" tx="-647.6" ty="67" col_G="0.02" col_B="0" intensity="2000" size="0.5" dusk="true">
    <Point z="184"/><Point z="254"/><Point z="309"/><Point z="419"/><Point z="479"/><Point x="-172.4" y="24" z="-95"/>
  </LightPoints>
  <LightPoints name="Street" tx="-1500" ty="8" tz="-78" count="60" stepX="30" col_G="0.6" col_B="0.25" intensity="900"
               size="0.4" dusk="true"/>
</Group>

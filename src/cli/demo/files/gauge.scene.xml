<!-- The rated capacity indicator. The model sends its values. -->
<Panel version="1" name="Gauge" width="0.36" pixelsX="512" pixelsY="320" col_R="0.004" col_G="0.007" col_B="0.012">
  <Arc x="140" y="150" radius="132" thickness="10" from="-135" to="45" col_G="0.5" col_B="0.05"/>
  <Arc x="140" y="150" radius="132" thickness="10" from="45" to="90" col_R="1" col_G="0.5"/>
  <Arc x="140" y="150" radius="132" thickness="10" from="90" to="135" col_R="1"/>
  <Dial x="140" y="150" radius="118" max="6" step="1" height="32"/>
  <Needle x="140" y="150" radius="104" value="load" max="6" thickness="8" col_R="1" col_G="0.35"/>
  <Text x="140" y="250" height="66" align="Center" text="{load:.1} t"/>

  <Text x="496" y="8" height="30" align="Right" text="RADIUS" col_R="0.3" col_G="0.5" col_B="0.7"/>
  <Text x="496" y="34" height="64" align="Right" text="{radius:.1} m"/>
  <Text x="496" y="110" height="30" align="Right" text="BELOW LOAD" col_R="0.3" col_G="0.5" col_B="0.7"/>
  <Text x="496" y="136" height="64" align="Right" text="{gap:.1} m"/>
  <Text x="496" y="216" height="44" align="Right" text="wind {wind:.0} m/s"/>
  <Rectangle x="296" y="272" width="200" height="24" col_R="0.04" col_G="0.05" col_B="0.06"/>
  <Bar x="296" y="272" width="200" height="24" value="wind" max="20" col_G="0.5" col_B="0.9"/>

  <Rectangle x="280" y="212" width="224" height="100" cornerRadius="10" col_R="0.9" when="alarm"/>
  <Text x="392" y="232" height="56" align="Center" text="PERSON" when="alarm"/>
</Panel>

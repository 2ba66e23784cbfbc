<Entities version="1">
  <!-- With no scene of its own, its parts are nodes of the display's scene. -->
  <Entity type="1">
    <Part id="1" node="Bridge"/>
    <Part id="2" node="Trolley"/>
  </Entity>
</Entities>

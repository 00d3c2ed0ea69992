<?xml version="1.0" encoding="UTF-8"?>
<!-- The Install dialog hides a feature that is in no category. -->
<site>
  <feature id="slipway" version="@VERSION@" url="features/slipway_@VERSION@.jar">
    <category name="slipway"/>
  </feature>
  <category-def name="slipway" label="Slipway"/>
</site>

<?xml version="1.0" encoding="UTF-8"?>
<feature id="slipway" label="Slipway" version="@VERSION@" provider-name="Slipway">
  <description>Runs, watches, profiles and debugs jobs on HPC clusters.</description>
  <plugin id="slipway.eclipse" version="@VERSION@" unpack="true"/>
</feature>

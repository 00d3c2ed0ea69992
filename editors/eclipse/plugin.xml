<?xml version="1.0" encoding="UTF-8"?>
<?eclipse version="3.4"?>
<plugin>
  <extension point="org.eclipse.ui.preferencePages">
    <page id="slipway.eclipse.preferences" name="Slipway" class="slipway.eclipse.Preferences"/>
  </extension>
</plugin>

<?xml version="1.0" encoding="UTF-8"?>
<?eclipse version="3.4"?>
<plugin>
  <extension point="org.eclipse.ui.preferencePages">
    <page id="slipway.eclipse.preferences" name="Slipway" class="slipway.eclipse.Preferences"/>
  </extension>
  <extension point="org.eclipse.ui.views">
    <category id="slipway.eclipse" name="Slipway"/>
    <view id="slipway.eclipse.clusters" name="Clusters" category="slipway.eclipse" icon="icons/clusters.png"
        class="slipway.eclipse.views.ClustersView"/>
    <view id="slipway.eclipse.system" name="System" category="slipway.eclipse" icon="icons/system.png"
        class="slipway.eclipse.views.SystemView"/>
    <view id="slipway.eclipse.jobs" name="Jobs" category="slipway.eclipse" icon="icons/jobs.png"
        class="slipway.eclipse.views.JobsView"/>
    <view id="slipway.eclipse.profile" name="Profile" category="slipway.eclipse" icon="icons/profile.png"
        class="slipway.eclipse.views.ProfileView"/>
  </extension>
  <extension point="org.eclipse.ui.perspectives">
    <perspective id="slipway.eclipse.perspective" name="Slipway" icon="icons/system.png"
        class="slipway.eclipse.views.Perspective"/>
  </extension>
  <extension point="org.eclipse.ui.console.consolePageParticipants">
    <consolePageParticipant id="slipway.eclipse.consoleButtons" class="slipway.eclipse.views.ConsoleButtons">
      <enablement>
        <instanceof value="slipway.eclipse.views.JobConsole"/>
      </enablement>
    </consolePageParticipant>
  </extension>
  <extension point="org.eclipse.core.resources.markers" id="problem" name="Slipway Problem">
    <super type="org.eclipse.core.resources.problemmarker"/>
    <super type="org.eclipse.core.resources.textmarker"/>
  </extension>

  <extension point="org.eclipse.ui.startup">
    <startup class="slipway.eclipse.launch.Startup"/>
  </extension>
  <extension point="org.eclipse.debug.core.launchConfigurationTypes">
    <launchConfigurationType id="slipway.eclipse.job" name="Slipway Job" modes="run,profile,debug"
        delegate="slipway.eclipse.launch.JobDelegate"/>
  </extension>
  <extension point="org.eclipse.debug.ui.launchConfigurationTypeImages">
    <launchConfigurationTypeImage id="slipway.eclipse.job" configTypeID="slipway.eclipse.job" icon="icons/jobs.png"/>
  </extension>
  <extension point="org.eclipse.debug.ui.launchConfigurationTabGroups">
    <launchConfigurationTabGroup id="slipway.eclipse.job" type="slipway.eclipse.job"
        class="slipway.eclipse.launch.TabGroup" description="A launch of the project's slipway.toml"/>
  </extension>
  <extension point="org.eclipse.debug.ui.launchShortcuts">
    <shortcut id="slipway.eclipse.job" label="Slipway Job" modes="run,profile,debug" icon="icons/jobs.png"
        class="slipway.eclipse.launch.Shortcut">
      <contextualLaunch>
        <enablement>
          <with variable="selection">
            <count value="1"/>
            <iterate>
              <adapt type="org.eclipse.core.resources.IResource"/>
            </iterate>
          </with>
        </enablement>
      </contextualLaunch>
      <configurationType id="slipway.eclipse.job"/>
    </shortcut>
  </extension>
</plugin>

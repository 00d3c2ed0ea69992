<?xml version="1.0" encoding="UTF-8"?>
<?eclipse version="3.4"?>
<!-- Stand-ins for LSP4E and CDT, with the ids of LSP4E 0.21 to 0.30 and of CDT 11. -->
<fragment>
  <extension point="org.eclipse.debug.core.launchConfigurationTypes">
    <launchConfigurationType id="org.eclipse.lsp4e.debug.launchType" name="Debug Adapter Launcher" modes="debug"
        delegate="slipway.eclipse.test.DebuggersScenario$Lsp4e"/>
    <launchConfigurationType id="org.eclipse.cdt.launch.remoteApplicationLaunchType" name="C/C++ Remote Application"/>
  </extension>
  <!-- CDT has two as well, and Eclipse asks the user unless a configuration names one. -->
  <extension point="org.eclipse.debug.core.launchDelegates">
    <launchDelegate id="org.eclipse.rse.remotecdt.dsf.debug" name="Automatic" modes="debug"
        type="org.eclipse.cdt.launch.remoteApplicationLaunchType" delegate="none"/>
    <launchDelegate id="org.eclipse.cdt.dsf.gdb.launch.remoteCLaunch" name="Manual" modes="debug"
        type="org.eclipse.cdt.launch.remoteApplicationLaunchType" delegate="slipway.eclipse.test.DebuggersScenario$Cdt"/>
  </extension>
</fragment>

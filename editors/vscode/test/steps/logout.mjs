// The end of a login.
import { act, choose, command, notice } from "../editor.mjs";
import { codePrompt, forge, iconIs } from "../project.mjs";

export default {
  async "disconnects, logs out, and gives up a login"() {
    await act(forge, "Disconnect", forge.filter({ hasText: "stopped · logged in until" }));
    await iconIs("grey");
    await command("Slipway: Log Out");
    await choose(/^forge$/);
    await forge.filter({ hasNotText: "logged in" }).waitFor();
    await command("Notifications: Clear All Notifications");
    await act(forge, "Connect", codePrompt);
    await forge.filter({ hasText: "starting" }).waitFor();
    await notice("Connecting to forge").getByRole("button", { name: "Cancel" }).click();
    await codePrompt.waitFor({ state: "hidden" });
  },
};

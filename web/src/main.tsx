import { render } from "preact";
import { App } from "./App";
import { STORED_KEY, signIn } from "./api/session";
import { installBridge } from "./bridge";
import { followLinks } from "./router";
import { applyTheme } from "./theme";

applyTheme();
followLinks();
// A link may be pasted into a tab that is open already, or opened in another.
addEventListener("hashchange", () => location.hash.startsWith("#sign-in=") && signIn());
addEventListener("storage", (event) => event.key === STORED_KEY && signIn());

await signIn();
render(<App />, document.getElementById("app") as HTMLElement);
installBridge();

import { render } from 'preact';
import { App } from './app.tsx';
import './styles/base.css';
import './styles/parts.css';
import './styles/pages.css';

// The server has put the token in a cookie, and it should not stay in the address bar or in a copied link.
if (location.search) history.replaceState(null, '', location.pathname + location.hash);

render(<App />, document.body);
